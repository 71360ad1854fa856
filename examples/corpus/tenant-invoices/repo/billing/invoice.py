"""The sums on one invoice."""

from billing.layers import Settings
from billing.tenants import Tenant


def total(tenant: Tenant) -> int:
    settings = tenant.settings()
    seats = _discounted(tenant.seats * settings["seat_price"], tenant.seats, settings)
    manuals = tenant.manuals * settings["manual_price"]
    return _taxed(seats, "standard", settings) + _taxed(manuals, "reduced", settings)


def _discounted(cents: int, seats: int, settings: Settings) -> int:
    discount = settings.get("discount")
    if discount is None or seats < discount["from_seats"]:
        return cents
    return cents * (100 - int(discount["percent"])) // 100


def _taxed(cents: int, rate: str, settings: Settings) -> int:
    if settings["tax"]["exempt"]:
        return cents
    return cents * (100 + int(settings["tax"]["rates"][rate])) // 100
