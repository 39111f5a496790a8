def test_the_gate_lists_the_breaking_lines_behind_a_failure(real_gate, project):
    files = {
        "ops.py": "import torch\nfrom torch._six import inf\ndef factor(x):\n    return torch.qr(x)\ndef old(x):\n    return torch.rfft(x, 1)",
        "test_it.py": "import ops\ndef test_it(): pass",
    }
    done = real_gate(files, new="latest")
    assert (done.code, [each["location"] for each in done.json["unreached"]]) == (1, ["ops.py:4"])
    assert "the scan finds 1 breaking line where no test failed" in done.out.splitlines()[-1]
    assert "removed-qr" in project.torchcompat("report", project.results).out
