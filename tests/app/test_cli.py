import pytest

from app.cli import make_parser


def test_the_environment_sets_the_defaults_and_flags_win(monkeypatch):
    monkeypatch.setenv("HOST", "0.0.0.0")
    monkeypatch.setenv("PORT", "7860")
    arguments = make_parser().parse_args([])
    assert (arguments.host, arguments.port, arguments.workers) == ("0.0.0.0", 7860, 1)
    assert make_parser().parse_args(["--port", "9000"]).port == 9000


def test_a_bad_port_is_refused_in_words(monkeypatch, capsys):
    monkeypatch.setenv("PORT", "eighty")
    with pytest.raises(SystemExit):
        make_parser().parse_args([])
    assert "from 1 to 65535" in capsys.readouterr().err
