"""Serves one repository to coding agents over the Model Context Protocol."""
