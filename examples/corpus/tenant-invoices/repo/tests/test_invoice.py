from billing.invoice import total
from billing.tenants import Tenant


def test_seats_and_manuals_have_their_own_rates():
    assert total(Tenant("bakery", "basic", seats=2, manuals=2)) == 2400 + 3150


def test_a_big_team_has_a_discount():
    assert total(Tenant("foundry", "team", seats=20)) == 17280
