import sys
from types import ModuleType

from hypothesis import given, settings
from hypothesis import strategies as st


def test_a_property_gets_the_same_examples_whatever_was_imported(tmp_path, monkeypatch):
    def examples():
        drawn = []

        @settings(settings.get_profile("seeded"), max_examples=200)
        @given(st.text())
        def collect(text):
            drawn.append(text)

        collect()
        return drawn

    before, module = examples(), ModuleType("literals")
    (source := tmp_path / "literals.py").write_text(f"WORDS = {[f'!{n}' for n in range(200)]}", "utf-8")
    module.__file__ = str(source)
    monkeypatch.setitem(sys.modules, "literals", module)
    assert examples() == before
