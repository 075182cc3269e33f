"""The files that are made from a board's record: its page, its table for a README and its contents."""

from fsbench.board.cards import Contents
from fsbench.board.entries import Board
from fsbench.board.location import CONTENTS, Folder, Location, file_hash, listed_contents
from fsbench.board.results import study_of
from fsbench.errors import InputError
from fsbench.report.exports import markdown_page
from fsbench.report.page import render_report
from fsbench.report.results import Results


def write_site(board: Board, folder: Folder) -> Results:
    results = Results(study_of(board), folder.root)
    results.caveats.extend(board.partial_entries.values())
    sentences = [*results.verdict, *results.caveats]
    pages = {
        "index.html": render_report(results),
        "leaderboard.md": markdown_page(board.card.name, sentences, results.leaderboards()),
    }
    contents = Contents(
        files=folder.contents(), pages={name: folder.write(name, text) for name, text in pages.items()}
    )
    folder.write(CONTENTS, contents.model_dump_json(indent=1) + "\n")
    folder.write(".nojekyll", "")  # or GitHub Pages would hide names that start with an underscore
    return results


def site_faults(location: Location) -> list[str]:
    """What has changed since the pages were made, other than by adding to the record."""
    try:
        contents, present = listed_contents(location), location.contents()
        faults = [
            f"{name} is listed in {CONTENTS}, but is gone." for name in contents.files if name not in present
        ]
        edited = [
            name for name, expected in contents.pages.items() if file_hash(location.read(name)) != expected
        ]
    except InputError as error:
        return [str(error)]
    return faults + [f"{name} was edited after it was made." for name in edited]
