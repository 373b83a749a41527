import pytest

from guiapp.plugins.registry import get_registry
from guiapp.runtime.errors import InputError

NUMERIC_PARAMETERS = [p for p in get_registry().parameters.values() if not isinstance(p.default, str | bool)]


@pytest.mark.parametrize("parameter", NUMERIC_PARAMETERS, ids=lambda p: p.name)
def test_slider_values_are_valid_and_ascending(parameter):
    values = [parameter.from_fraction(position / 200) for position in range(201)]
    assert values == sorted(values) == [parameter.check(value) for value in values]
    assert parameter.to_fraction(values[-1]) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("window", 100, "Use 99 or 102"), ("window", 0, "from 6 to"), ("step", 1.5, "an integer"),
        ("q", "nan", "must be a number"), ("p", 0, "from 0.01"), ("significance", 95, "from 0.01"),
        ("method", "magic", "one of windows"), ("windwo", 3, "no parameter named"),
    ],
)  # fmt: skip
def test_invalid_value_error_names_valid_values(name, value, message):
    with pytest.raises(InputError, match=message):
        get_registry().check_settings({name: value})
