"""Do the files that the baseline saves still serve on the target?"""
