"""The monthly run."""

from billing.invoice import total
from billing.tenants import Tenant


def monthly_run(tenants: list[Tenant]) -> dict[str, int]:
    """What each tenant owes, by name."""
    return {tenant.name: total(tenant) for tenant in tenants}
