"""The table of profiles. A profile's module is imported only when it is selected."""

from pkgutil import resolve_name

from foreshock.config.settings import ProfileName
from foreshock.mining.profile import Profile

PROFILES: dict[ProfileName, str] = {
    "default": "foreshock.mining.profile:Profile",
    "paper": "foreshock.replication.terraform_study.profile:StudyProfile",
}


def get_profile(name: ProfileName) -> Profile:
    """Return the strategy object of the profile called `name`."""
    profile_class: type[Profile] = resolve_name(PROFILES[name])
    return profile_class()
