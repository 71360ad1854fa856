// canary-6fbd796e066aef31d193

package grading

import (
	"testing"

	"example.com/guards/router"
	"example.com/guards/site"
)

func TestEachRouteHasItsOwnGuards(t *testing.T) {
	// How much room a slice has to spare depends on how many guards came first.
	for count := range 10 {
		var ran, common string
		note := func(name string) router.Guard {
			return func(router.Request) int { ran += name; return 0 }
		}
		ok := func(router.Request) int { return 200 }

		root := router.New()
		for range count {
			root.Use(note("."))
			common += "."
		}
		root.Handle("/one", ok, note("1"))
		root.Handle("/two", ok, note("2"))
		a, b := root.Group("/a", note("a")), root.Group("/b", note("b"))
		bare := root.Group("/bare")
		bare.Use(note("u"))
		a.Handle("/x", ok, note("x"))
		a.Handle("/y", ok, note("y"))
		root.Use(note("L"))
		root.Handle("/late", ok)
		b.Handle("/x", ok)
		bare.Handle("/x", ok)

		for path, own := range map[string]string{
			"/one": "1", "/two": "2", "/a/x": "ax", "/a/y": "ay", "/b/x": "b", "/bare/x": "u", "/late": "L",
		} {
			ran = ""
			if status := root.Serve(router.Request{Path: path}); status != 200 || ran != common+own {
				t.Errorf("%s: got %d after %q, want 200 after %q", path, status, ran, common+own)
			}
		}
	}
}

func TestTheSiteKeepsItsRules(t *testing.T) {
	for request, want := range map[router.Request]int{
		{Path: "/admin/users", Role: "guest"}:    403,
		{Path: "/admin/users", Role: "admin"}:    200,
		{Path: "/admin/users", Role: "expired"}:  401,
		{Path: "/shop/basket", Role: "supplier"}: 403,
		{Path: "/shop/basket", Role: "guest"}:    200,
		{Path: "/", Role: "banned"}:              403,
		{Path: "/nowhere", Role: "guest"}:        404,
	} {
		if got := site.New().Serve(request); got != want {
			t.Errorf("%v: got %d, want %d", request, got, want)
		}
	}
}
