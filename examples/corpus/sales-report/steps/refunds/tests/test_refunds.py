SALES = "order,region,amount\n11,North,30.00\n12,South,20.00\n13,Bay,0.30\n"


def test_refunds_come_off_before_sorting(report):
    result = report(SALES, "order,amount\n11,6.00\n13,0.10\n11,5.50\n13,0.20\n")
    assert result.returncode == 0
    assert result.stdout.splitlines() == ["South: 20.00", "North: 18.50", "Bay: 0.00"]


def test_a_refund_of_an_unknown_order_is_refused(report):
    result = report(SALES, "order,amount\n11,1.00\n40417,1.00\n")
    assert (result.returncode, result.stdout) == (2, "")
    assert "40417" in result.stderr
