from billing.run import monthly_run
from billing.tenants import Tenant

TENANTS = [
    Tenant("bakery", "basic", seats=2),
    Tenant("clinic", "basic", seats=5, overrides={"tax": {"exempt": True}}),
    Tenant("dairy", "basic", seats=1, overrides={"seat_price": 900}),
    Tenant("foundry", "team", seats=20),
]


def test_the_foundry_is_billed_in_full():
    assert monthly_run(TENANTS)["foundry"] == 17280
