"""The web app: parameters in, typed results and pages out."""
