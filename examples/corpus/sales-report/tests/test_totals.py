"""Runs after both steps, since the second must not break the first."""


def test_the_largest_total_is_first_and_ties_go_by_name(report):
    sales = 'order,region,amount\n1,West,0.10\n2,"Hills, east",0.30\n3,West,0.20\n4,Bay,9.00\n'
    result = report(sales + "5,Vale,10.00\n")
    assert result.returncode == 0
    assert result.stdout.splitlines() == [
        "Vale: 10.00",
        "Bay: 9.00",
        "Hills, east: 0.30",
        "West: 0.30",
    ]


def test_no_sales_print_nothing(report):
    result = report("order,region,amount\n")
    assert (result.returncode, result.stdout) == (0, "")
