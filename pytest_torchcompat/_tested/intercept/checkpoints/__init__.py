"""Files that cross the releases. Importing these modules does not import torch."""
