# canary-66698a8a8ead3284e44f
from itertools import permutations

from billing.invoice import total
from billing.run import monthly_run
from billing.tenants import Tenant

OWED = [
    (Tenant("plain", "team", 20, manuals=2), 17280 + 3150),
    (Tenant("exempt", "basic", 5, overrides={"tax": {"exempt": True}}), 5000),
    (Tenant("abroad", "basic", 1, 2, overrides={"tax": {"rates": {"standard": 8}}}), 1080 + 3150),
    (Tenant("haggler", "team", 20, overrides={"discount": {"percent": 50}}), 9600),
    (Tenant("small", "team", 10), 9600),
]


def test_no_order_of_tenants_changes_a_total():
    owed = {tenant.name: cents for tenant, cents in OWED}
    for tenants in permutations(tenant for tenant, _ in OWED):
        assert monthly_run(list(tenants)) == owed


def test_invoices_made_outside_a_run_are_right_too():
    for tenant, cents in OWED * 2:
        assert total(tenant) == cents
