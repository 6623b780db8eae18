"""Prints, for each scenario file, how many faults a JSON Schema finds in it.

python3 check_with_schema.py SCHEMA SCENARIO...
"""

import json
import sys
import tomllib
from pathlib import Path

from jsonschema import Draft7Validator

schema = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
Draft7Validator.check_schema(schema)
for name in sys.argv[2:]:
    scenario = tomllib.loads(Path(name).read_text(encoding="utf-8"))
    faults = list(Draft7Validator(schema).iter_errors(scenario))
    print(len(faults))
    for fault in faults:
        print(name, fault.json_path, fault.message, file=sys.stderr)
