"""The CMake project of examples/recipes, and heapsake_add_test with each framework."""
import re
import shutil

import pytest
from frameworks import benchmark_suite, catch2_suite, gtest_suite, parsed
from installed import installation
from support import PROGRAMS, SOURCE, run

CTEST_FAILED = 8


class Project:
    def __init__(self, folder):
        self.source, self.build = folder, folder / "build"

    def configure(self, *options, **run_options):
        package = installation().find("heapsake-config.cmake").parent
        return run("cmake", "-S", self.source, "-B", self.build, f"-Dheapsake_DIR={package}",
                   "-DCMAKE_BUILD_TYPE=RelWithDebInfo", *options, **run_options)

    def make(self, *targets, **options):
        return run("cmake", "--build", self.build, *(["--target", *targets] if targets else []),
                   env={"MAKEFLAGS": ""}, timeout=300, **options)

    def test(self, *options, status=0, **env):
        """The output of each test that failed, by its name; and the names of all."""
        text = run("ctest", "--test-dir", self.build, "--output-on-failure", *options, env=env,
                   status=status).stdout
        results = re.findall(r"(?ms)^ *\d+/\d+ Test +#\d+: (.*?) \.+ *(Passed|\*\*\*Failed)(.*?)"
                             r"(?=^ +Start +\d+: |\Z)", text)
        return ({name: output for name, result, output in results if result != "Passed"},
                [name for name, _, _ in results])

    def spoil(self, old, new):
        """Changes a line of the library, and returns it as FILE:LINE."""
        path = self.source / "words.cpp"
        text = (SOURCE / "examples/recipes/cmake/words.cpp").read_text()
        path.write_text(text.replace(old, new))
        self.make()
        return f"words.cpp:{text[:text.index(old)].count(chr(10)) + 1}"


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    folder = shutil.copytree(SOURCE / "examples/recipes/cmake",
                             tmp_path_factory.mktemp("cmake") / "some words",
                             copy_function=shutil.copyfile)
    folder.chmod(0o700)
    project = Project(folder)
    project.configure()
    project.make()
    return project


def test_fifty_unchanged_runs_pass(recipe):
    failed, names = recipe.test("--repeat", "until-fail:50", "-j2", "-L", "memory")
    assert not failed and len(set(re.findall(r"words_\S+", " ".join(names)))) == 5


@pytest.mark.parametrize("old, new, test, rule", [
    ("found->second++;", "found->second += !(new std::string(word))->empty();",
     "words_test.memory/Counter.FindsTheMostFrequentWord",
     "leaked_bytes of case Counter.FindsTheMostFrequentWord"),
    ("text.reserve(size);", "text.reserve(size < 100 ? 15000 : size);",
     "words_test.memory/Join.PutsOneSpaceBetweenWords",
     "added_peak_bytes of case Join.PutsOneSpaceBetweenWords"),
    ("words.reserve(std::count(text.begin(), text.end(), ' ') + 1);",
     "words.reserve(8), words.reserve(std::count(text.begin(), text.end(), ' ') + 1);",
     "words_benchmark.memory", "allocations_per_iteration of case split_text/1000"),
], ids=["leak", "growth", "benchmark"])
def test_a_regression_names_its_case_and_its_line(recipe, old, new, test, rule):
    line = recipe.spoil(old, new)
    failed, _ = recipe.test(status=CTEST_FAILED)
    assert list(failed) == [test]
    assert line in failed[test].partition(f"FAIL: {rule}\n")[2].partition("\n\n")[0]


def test_the_budgets_can_be_refreshed_and_written_anew(recipe):
    recipe.spoil("text.reserve(size);", "text.reserve(size * 1000);")
    (recipe.source / "words_benchmark.json").unlink()
    recipe.test(status=CTEST_FAILED)
    recipe.make("heapsake-budgets")
    recipe.test()


def prebuilt(folder, program, arguments):
    """A project whose one program is a copy of one that is built already."""
    (folder / "stub.c").write_text("int main(void) {}\n")
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(prebuilt C)
        enable_testing()
        find_package(heapsake REQUIRED)
        add_executable(suite stub.c)
        add_custom_command(TARGET suite POST_BUILD COMMAND cp {program} $<TARGET_FILE:suite>)
        heapsake_add_test(suite NAME gate {arguments})
        """)
    return Project(folder)


@pytest.mark.parametrize("framework, program, count, leaking", [
    ("gtest", gtest_suite, 11, "Parser.Tidy"),
    ("catch2", lambda: catch2_suite("3"), 3, "Parser.Tidy"),
    ("catch2", lambda: catch2_suite("2, in a file of its own"), 3, "Parser.Tidy"),
    ("benchmark", benchmark_suite, 12, "timed/min_time:0.002/real_time"),
], ids=["gtest", "catch2 3", "catch2 2", "benchmark"])
def test_each_case_is_a_process(framework, program, count, leaking, tmp_path):
    project = prebuilt(tmp_path, program(), f"EACH_CASE FRAMEWORK {framework} POLICY memory.json")
    project.configure()
    assert "lists no case" in project.test(status=CTEST_FAILED)[0]["gate"]
    project.make("gate-budgets")
    phases = parsed(tmp_path / "memory.json")["phases"]
    _, names = project.test()
    assert len(names) == count
    assert [name for name in names if name != "gate/Parser.Skipped"] == [
        f"gate/{name}" for name, entry in phases.items() if entry["case"] is True]
    assert f"gate/{leaking}" in project.test(status=CTEST_FAILED, FAULT="leak")[0]


def test_a_new_case_passes_in_a_process_of_its_own(tmp_path):
    project = prebuilt(tmp_path, gtest_suite(), "EACH_CASE FRAMEWORK gtest POLICY memory.json")
    project.configure()
    project.make("gate-budgets")
    assert project.test("-R", "Extra", EXTRA_CASES=1)[1] == ["gate/Extra.Case0"]


def test_with_no_policy_it_checks_for_leaks_and_takes_options(tmp_path):
    project = prebuilt(tmp_path, gtest_suite(),
                       "OPTIONS --max-added Parser.Small=100 ARGS --gtest_filter=Parser.*")
    project.configure()
    project.make()
    project.test(FAULT="crash")
    for fault in "leak", "growth":
        project.test(status=CTEST_FAILED, FAULT=fault)


def test_a_program_that_lists_no_case_gets_no_policy(tmp_path):
    project = prebuilt(tmp_path, "/bin/false", "EACH_CASE FRAMEWORK gtest POLICY memory.json")
    project.configure()
    assert "lists no case" in project.make("gate-budgets", status=2).stderr
    assert not (tmp_path / "memory.json").exists()


def test_each_case_needs_a_framework(tmp_path):
    assert "FRAMEWORK gtest" in prebuilt(tmp_path, "none", "EACH_CASE").configure(status=1).stderr


def test_the_library_for_leaksanitizers_functions(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(annotated C)
        enable_testing()
        find_package(heapsake REQUIRED)
        add_executable(annotated {PROGRAMS}/gate/annotated.c)
        target_link_libraries(annotated heapsake::lsan)
        heapsake_add_test(annotated ARGS ignored)
        """)
    project = Project(tmp_path)
    project.configure()
    project.make()
    assert project.test()[1] == ["annotated.memory"]
