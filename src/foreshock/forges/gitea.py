"""The client for Gitea."""

from foreshock.errors import ForeshockError
from foreshock.forges.github import IssueCommentClient
from foreshock.forges.http import HttpStatusError


class GiteaClient(IssueCommentClient):
    """Writes comments on Gitea."""

    def get_current_account(self) -> str:
        """Return the login of the token's account, which requires the scope `read:user`."""
        try:
            return super().get_current_account()
        except HttpStatusError as error:
            if error.status_code != 403:
                raise
            raise ForeshockError(
                error.cause,
                "grant the token the scope read:user, which is needed to identify the token's comment",
            ) from error
