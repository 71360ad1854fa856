"""Who is billed, and on what terms."""

from dataclasses import dataclass, field

from billing.layers import Settings, merge

DEFAULTS: Settings = {
    "seat_price": 1000,
    "manual_price": 1500,
    "tax": {"exempt": False, "rates": {"standard": 20, "reduced": 5}},
}

PLANS: dict[str, Settings] = {
    "basic": {},
    "team": {"seat_price": 800, "discount": {"percent": 10, "from_seats": 20}},
}


@dataclass(frozen=True)
class Tenant:
    name: str
    plan: str
    seats: int
    manuals: int = 0
    overrides: Settings = field(default_factory=dict)

    def settings(self) -> Settings:
        return merge(DEFAULTS, PLANS[self.plan], self.overrides)
