"""HTTP clients for forges: GitHub, GitLab, Gitea and Gerrit."""
