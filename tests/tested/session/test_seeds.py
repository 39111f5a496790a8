import pytest

KNOWN = """
    import pickle, random, numpy, pytest, torch

    def seed():
        torch.manual_seed(0); numpy.random.seed(0); random.seed(0)

    def draw():
        return torch.rand(1).item(), numpy.random.rand(), random.random()

    seed()
    EXPECTED = [draw(), draw()]
    {seeding}

    @pytest.mark.parametrize("at", [0, 1])
    def test_known(at):
        assert draw() == EXPECTED[at]

    def test_the_functions_can_be_sent_to_a_worker():
        assert pickle.loads(pickle.dumps([random.seed, numpy.random.seed]))
"""


@pytest.mark.parametrize("end", [("1.12", "3.7"), ("latest",)])
@pytest.mark.parametrize("seeding", ["seed()", "once = pytest.fixture(scope='session', autouse=True)(seed)"])
def test_the_projects_own_seed_has_the_last_word(project, real_python, end, seeding):
    done = project.write({"test_it.py": KNOWN.format(seeding=seeding)}).run("--torch", real_python(*end))
    assert (done.code, len(done.outcomes)) == (0, 3)


@pytest.mark.parametrize("parameters", ["range(100)", "[os.urandom(16).hex() for _ in range(100)]"])
def test_each_parameter_has_its_own_seed_on_every_run(supervised, parameters):
    suite = f"import os, random, pytest\n@pytest.mark.parametrize('n', {parameters})\ndef test_it(n): assert random.random() < 0.8"
    first, second = (
        list(supervised({"test_it.py": suite}, "--", "--tb=no").outcomes.values()) for _ in range(2)
    )
    assert first == second and 8 < first.count("failed") < 35


def test_argv_holds_only_the_users_arguments(supervised):
    done = supervised(
        {"test_it.py": "import sys\ndef test_it(): assert sys.argv[1:] == ['-q', '.']"}, "--", "-q", "."
    )
    assert done.code == 0
