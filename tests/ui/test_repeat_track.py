from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from guiapp.ui.window.application import wait_until_idle
from tests.dna import generate_dna
from tests.ui.helpers import enter_text, get_point


def test_repeat_is_described_and_follows_the_copy_slider(open_window):
    bases = generate_dna(3000, 1) + generate_dna(500, 2) * 6 + generate_dna(3000, 3)
    window = open_window(Genome.from_sequences(Sequence("chr", bases, genetic_code=1)))
    view = window.stack.views["repeats"]
    point = view.to_canvas_point(get_point(view, 4500, 10).toPointF())
    assert view.get_tooltip(point).startswith("tandem_repeat 5+ copies of 500 bp")
    enter_text(window, "min_copies", "10")
    wait_until_idle(window.session)
    assert view.find_feature(point) is None
