"""The command: it joins the stages into a running site."""
