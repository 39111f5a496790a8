"""Does anything fail, vanish or stop early on the target that does not on the baseline?"""
