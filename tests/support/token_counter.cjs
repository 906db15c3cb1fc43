// Counts tokens. Each line in is ["claude" or "gpt", text], and each line out is the count.
const makers = {
  claude: () => require("@anthropic-ai/tokenizer").getTokenizer(),
  gpt: () => require("tiktoken").get_encoding("o200k_base"),
};
const tokenizers = {};

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    const [family, text] = JSON.parse(line);
    tokenizers[family] ??= makers[family]();
    console.log(tokenizers[family].encode(text, "all").length);
  });
