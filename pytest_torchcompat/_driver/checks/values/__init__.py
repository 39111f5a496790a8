"""Does the target compute what the baseline does?"""
