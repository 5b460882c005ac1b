"""Nothing is lost, and the gallery."""

from playwright.sync_api import expect

from benchmarks.browser import Studio
from tests.levels import FLAT

NEARER = FLAT.replace(".>R...E...", ".>R.E.....")


def test_a_draft_survives_a_closed_tab_and_a_killed_server(new_tab, tmp_path):
    with Studio(tmp_path) as studio:
        tab = new_tab(studio).open("a.snake", FLAT)
        tab.sees("#verdict", "Solvable in 4")
        tab.press("5")
        tab.stroke((5, 3))
        tab.sees("#verdict", "Solvable in 3")
        tab.page.close()
        second = new_tab(studio).open()
        second.sees(".card", "unsaved changes")
        second.open("a.snake").sees("#verdict", "Solvable in 3")
        studio.kill()
        second.sees("#banners", "server has stopped")
        studio.start()
        expect(second.page.locator("#banner-offline")).to_have_count(0)
        second.errors[:] = [error for error in second.errors if "ERR_CONNECTION_REFUSED" not in error]
        second.page.reload()
        second.sees("#verdict", "Solvable in 3")
        assert (tmp_path / "a.snake").read_text() == FLAT
        second.push("Discard them")
        second.sees("#verdict", "Solvable in 4")
        second.page.close()


def test_a_file_changed_on_disk_reloads_but_is_never_overwritten_unasked(tab):
    path = tab.studio.folder / "disk.snake"
    tab.open(path.name, FLAT).sees("#verdict", "Solvable in 4")
    path.write_text(NEARER)
    tab.sees("#verdict", "Solvable in 2")
    tab.stroke((0, 0))
    expect(tab.page.locator("#title")).to_have_class("unsaved")
    path.write_text(FLAT)
    tab.sees("#banners", "changed on disk")
    tab.press("Control+s")
    tab.sees("dialog", "disk.snake has changed on disk")
    tab.press("Enter")
    expect(tab.page.locator("dialog")).to_have_count(0)
    assert path.read_text() == FLAT
    tab.press("Control+s")
    tab.push("Replace it")
    tab.sees("#toasts", "Saved")
    assert path.read_text() == NEARER.replace("..........", "#.........", 1)


def test_a_file_that_became_a_collection_is_not_saved_over(tab):
    path, first = tab.studio.folder / "grown.xsb", "######\n#@$ .#\n######\n"
    tab.open(path.name, "#####\n#@$.#\n#####\n").sees("#verdict", "Solvable in 1")
    path.write_text(f"{first}\n{first}\n{first}")
    tab.sees("#verdict", "Solvable in 2")
    tab.press("Control+s")
    expect(tab.page.get_by_label("Save as")).to_have_value("grown-2.xsb")
    assert path.read_text().count("@") == 3


def test_a_level_of_a_collection_is_offered_a_name_with_its_number(tab):
    (tab.studio.folder / "many.xsb").write_text("#####\n#@$.#\n#####\n\n" * 3)
    tab.open("many.xsb#3").sees("#verdict", "Solvable in 1")
    tab.press("Control+s")
    expect(tab.page.get_by_label("Save as")).to_have_value("many-3.xsb")


def drop(tab, name, content):
    script = """([name, content]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([typeof content === "number" ? new Uint8Array(content) : content], name));
        dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    tab.page.evaluate(script, [name, content])


def test_dropped_files_open_and_replace_nothing(tab):
    (tab.studio.folder / "dropped.snake").write_text(FLAT)
    tab.open().sees("h1", "Measure a level")
    drop(tab, "dropped.snake", NEARER)
    tab.sees("#verdict", "Solvable in 2")
    tab.sees("#title", "dropped-2.snake")
    assert (tab.studio.folder / "dropped.snake").read_text() == FLAT
    drop(tab, "huge.glb", 257 * 2**20)
    tab.sees("#toasts", "huge.glb is past the limit of 256 MB")


def test_names_stay_text_and_errors_are_words(tab):
    name = "&lt;b&gt; 'wörld' &amp;.schem"
    (tab.studio.folder / name).write_text("not a schematic")
    tab.open().page.get_by_text(name).click()
    tab.sees(".failure", name)
    tab.sees(".failure", "not NBT")
    tab.open("../outside.snake").sees(".failure", "outside the folder")


def test_a_huge_search_does_not_stall_another_tab(new_tab):
    room = ["#" * 22, "#@" + " " * 19 + "#", *["# $ $ $ $   . . . .  #", "#" + " " * 20 + "#"] * 4, "#" * 22]
    busy = new_tab().open("huge.xsb", "\n".join(room) + "\n", gradients=1)
    busy.sees("#progress", "earch")
    other = new_tab().open("small.snake", FLAT)
    other.sees("#verdict", "Solvable in 4")
    assert "Tried" not in busy.page.inner_text("#gradient-status")
