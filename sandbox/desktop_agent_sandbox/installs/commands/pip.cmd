@python -P -m pip %*
