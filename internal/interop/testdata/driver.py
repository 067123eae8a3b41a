import json, sys

for c in json.load(sys.stdin):
    request = c["Timestamp"], c["Signatures"], base64.b64decode(c["Body"])
    good = verify_hex(c["Key"], *request) if c["Scheme"] == "hex" else verify_standard(c["Key"], c["ID"], *request)
    print(json.dumps(good))
