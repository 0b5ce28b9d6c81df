//! The models that this program knows, each pinned to the bytes that it was tested with.

#[derive(Debug, PartialEq, Eq)]
pub struct Model {
    /// As the hub names it.
    pub name: &'static str,
    /// The commit on the hub that the files are from.
    pub revision: &'static str,
    pub set: Set,
    pub(crate) family: Family,
    /// The longest input that it was trained on.
    pub(crate) max_tokens: usize,
    pub(crate) tokenizer: Pin,
    pub(crate) weights: Pin,
}

/// Models that are used, and so fetched, together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Set {
    Focus,
    Attest,
    /// Too large to fetch unasked.
    Multilingual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Bert,
    XlmRoberta,
    DebertaV3,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Pin {
    pub name: &'static str,
    pub bytes: u64,
    pub sha256: &'static str,
}

impl Model {
    pub(crate) fn files(&self) -> [&Pin; 2] {
        [&self.tokenizer, &self.weights]
    }

    /// The size of the download.
    pub fn bytes(&self) -> u64 {
        self.tokenizer.bytes + self.weights.bytes
    }
}

impl Set {
    pub const ALL: [Self; 3] = [Self::Focus, Self::Attest, Self::Multilingual];

    pub fn name(self) -> &'static str {
        match self {
            Self::Focus => "focus",
            Self::Attest => "attest",
            Self::Multilingual => "multilingual",
        }
    }

    pub fn models(self) -> impl Iterator<Item = &'static Model> {
        MODELS.into_iter().filter(move |model| model.set == self)
    }
}

pub static MODELS: [&Model; 5] = [&EMBEDDER, &RERANKER, &ENTAILER, &MULTILINGUAL_EMBEDDER, &MULTILINGUAL_RERANKER];

/// Embeds English.
pub static EMBEDDER: Model = Model {
    name: "sentence-transformers/all-MiniLM-L6-v2",
    revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    set: Set::Focus,
    family: Family::Bert,
    max_tokens: 256,
    tokenizer: Pin {
        name: "tokenizer.json",
        bytes: 466_247,
        sha256: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
    },
    weights: Pin {
        name: "model.safetensors",
        bytes: 90_868_376,
        sha256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    },
};

/// Reranks English.
pub static RERANKER: Model = Model {
    name: "cross-encoder/ms-marco-MiniLM-L6-v2",
    revision: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    set: Set::Focus,
    family: Family::Bert,
    max_tokens: 512,
    tokenizer: Pin {
        name: "tokenizer.json",
        bytes: 711_396,
        sha256: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
    },
    weights: Pin {
        name: "model.safetensors",
        bytes: 90_870_598,
        sha256: "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    },
};

/// Judges entailment in English.
pub static ENTAILER: Model = Model {
    name: "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    revision: "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    set: Set::Attest,
    family: Family::DebertaV3,
    max_tokens: 512,
    tokenizer: Pin {
        name: "tokenizer.json",
        bytes: 8_656_646,
        sha256: "05402ffae6dd382a8491b1d29bfc139bec5d332662e86a026f433ce54c25c202",
    },
    weights: Pin {
        name: "model.safetensors",
        bytes: 368_877_646,
        sha256: "06d6fd89edd4f97816831626daafbdb0b029cf63bae8edc0bccab1d64e2e7707",
    },
};

/// Embeds many languages into one space.
pub static MULTILINGUAL_EMBEDDER: Model = Model {
    name: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    set: Set::Multilingual,
    family: Family::Bert,
    max_tokens: 128,
    tokenizer: Pin {
        name: "tokenizer.json",
        bytes: 9_081_518,
        sha256: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
    },
    weights: Pin {
        name: "model.safetensors",
        bytes: 470_641_600,
        sha256: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    },
};

/// Reranks in and across many languages.
pub static MULTILINGUAL_RERANKER: Model = Model {
    name: "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    revision: "1427fd652930e4ba29e8149678df786c240d8825",
    set: Set::Multilingual,
    family: Family::XlmRoberta,
    max_tokens: 512,
    tokenizer: Pin {
        name: "tokenizer.json",
        bytes: 17_082_660,
        sha256: "62c24cdc13d4c9952d63718d6c9fa4c287974249e16b7ade6d5a85e7bbb75626",
    },
    weights: Pin {
        name: "model.safetensors",
        bytes: 470_592_698,
        sha256: "5daeca2481a76b5976a2bdc32f0a78532b6716da4f8cd3ff59460ef8d2f359b4",
    },
};
