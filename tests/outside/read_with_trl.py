"""Puts a file of pairs through the steps with which TRL's DPO trainer prepares a data set, and prints the result."""

import json
import sys
from importlib.resources import files

from datasets import load_dataset
from tokenizers import Tokenizer, models
from transformers import PreTrainedTokenizerFast
from trl.data_utils import apply_chat_template, is_conversational, unpair_preference_dataset

dataset = load_dataset("json", data_files=sys.argv[1], split="train")
tokenizer = PreTrainedTokenizerFast(tokenizer_object=Tokenizer(models.BPE()), bos_token="<s>", eos_token="</s>")
rendered = {}
for family in sys.argv[2:]:
    tokenizer.chat_template = (files("trl") / "chat_templates" / f"{family}.jinja").read_text(encoding="utf-8")
    rendered[family] = [apply_chat_template(row, tokenizer, tools=json.loads(row["tools"])) for row in dataset]
found = {"rows": list(dataset), "conversational": all(map(is_conversational, dataset)), "rendered": rendered}
print(json.dumps(found | {"unpaired": len(unpair_preference_dataset(dataset))}))
