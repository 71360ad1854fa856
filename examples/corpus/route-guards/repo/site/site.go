// Package site is the shop's routes.
package site

import "example.com/guards/router"

// New builds the site.
func New() *router.Group {
	root := router.New()
	root.Use(refuse("banned", 403))
	root.Use(refuse("crawler", 429))
	root.Use(refuse("expired", 401))
	root.Handle("/", ok)

	admin := root.Group("/admin", only("admin"))
	admin.Handle("/users", ok)

	shop := root.Group("/shop", refuse("supplier", 403))
	shop.Handle("/basket", ok)
	return root
}

func ok(router.Request) int { return 200 }

func only(role string) router.Guard {
	return func(request router.Request) int {
		if request.Role != role {
			return 403
		}
		return 0
	}
}

func refuse(role string, status int) router.Guard {
	return func(request router.Request) int {
		if request.Role == role {
			return status
		}
		return 0
	}
}
