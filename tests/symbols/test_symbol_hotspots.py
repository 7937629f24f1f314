"""Symbols in the defect map."""

import foreshock
from foreshock.reporting.hotspots import find_hotspots


def make_module(name="compute_total", rate="1", header=""):
    body = f"    check(cart)\n    return cart.net * {rate}\n"
    return f"{header}def {name}(cart):\n{body}\n\ndef pay():\n    send()\n"


def test_defects_follow_a_symbol_through_shifts_and_renames(repo_builder):
    repo_builder.commit("add cart", {"cart.py": make_module()})
    repo_builder.commit("fix wrong rate", {"cart.py": make_module(rate="2")})
    header = "def load():\n    read()\n\n\n"
    repo_builder.commit("add loader", {"cart.py": make_module(rate="2", header=header)})
    repo_builder.commit("fix wrong rate again", {"cart.py": make_module(rate="3", header=header)})
    repo_builder.commit("rename", {"cart.py": None, "basket.py": make_module("sum_prices", "3", header)})
    hotspots = foreshock.open(repo_builder.path).run(
        lambda snapshot: find_hotspots(snapshot.history, snapshot.repository.objects, snapshot.context.tip)
    )
    assert [(item.path, item.block, item.change_count, item.defect_count) for item in hotspots.symbols] == [
        ("basket.py", "sum_prices", 4, 2)
    ]
