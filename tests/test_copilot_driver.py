from support import copilot


def test_a_command_runs_when_no_hook_objects(lab):
    copilot.drive(lab, copilot.shell("touch ran"))
    assert (lab.repo / "ran").exists()
