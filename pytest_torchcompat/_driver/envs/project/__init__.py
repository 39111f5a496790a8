"""The environment of a project's own tests: what it declares, held to one torch, linked to its tree."""

from pytest_torchcompat._driver.envs.project.recipe import ProjectRecipe

__all__ = ["ProjectRecipe"]
