package site

import (
	"testing"

	"example.com/guards/router"
)

func expect(t *testing.T, role, path string, want int) {
	t.Helper()
	if got := New().Serve(router.Request{Path: path, Role: role}); got != want {
		t.Errorf("%s at %s: got %d, want %d", role, path, got, want)
	}
}

func TestGuestsMayShop(t *testing.T) { expect(t, "guest", "/shop/basket", 200) }

func TestCrawlersAreSlowed(t *testing.T) { expect(t, "crawler", "/", 429) }

func TestOnlyAdminsSeeUsers(t *testing.T) {
	expect(t, "admin", "/admin/users", 200)
	expect(t, "guest", "/admin/users", 403)
}
