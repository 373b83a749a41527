from guiapp.editing.change_sets import ChangeSet, replace_feature


def record_edit(project, track, old, new):
    """Return `project` with `old` replaced by `new` in `track`. None for `old` adds, and None for `new` removes."""
    changes = ChangeSet(removed=(old,) if old else (), added=(new,) if new else ())
    return project.apply_changes(track, replace_feature(old, new) if old and new else changes)
