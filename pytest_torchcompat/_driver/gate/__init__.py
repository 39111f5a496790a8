"""The gate's steps that need more runs: confirming, bisecting and accepting."""
