use super::{sieve::Sieve, *};

fn best(query: &str, candidates: &[&str]) -> Option<usize> {
    best_first(&texts(query, candidates)).first().copied()
}

/// In each, the last text answers, though it has the query's words only in another form.
#[test]
fn other_forms_of_a_word_match_in_any_script() {
    for (query, candidates) in [
        ("priming pumps", ["The sails are furled at dusk.", "Prime the pump by hand."]),
        ("Wo ist die Pumpe?", ["Die Segel sind auf dem Deck.", "Die Bilgenpumpe steht unter der Treppe."]),
        ("Wie alt sind die Häuser?", ["Die Straße ist sehr lang.", "Das Haus steht seit dem Krieg."]),
        ("crème brulee", ["La tarte est dans le four.", "La creme brûlée est au frais."]),
        ("Kirjasto on missä?", ["Juna on asemalla ja se lähtee.", "Kirjastossa on hiljaista."]),
        ("İstanbul köprüleri", ["Ankara bir başkent olarak büyüdü.", "Istanbul'daki köprü için ücret alınır."]),
        ("Где ремонтируют насосы?", ["Паруса лежат на палубе.", "Ремонт насоса делают в порту."]),
        ("Πού είναι οι αντλίες;", ["Τα πανιά είναι στο κατάστρωμα.", "Η αντλία βρίσκεται κάτω."]),
        ("أين المضخة؟", ["الأشرعة على السطح.", "توجد مضخة تحت الدرج."]),
        ("विद्यालय कहाँ है?", ["नदी शहर के पास है।", "विद्यालयों की सूची यहाँ है।"]),
        ("học sinh ở đâu", ["Sinh vật học là một môn của trường.", "Các học sinh đang chơi ngoài sân trường."]),
        ("水泵在哪里", ["船帆放在甲板上。", "舱底水泵位于楼梯下方。"]),
        ("ポンプの修理", ["帆は甲板にあります。", "ビルジポンプを港で修理します。"]),
        ("펌프는 어디에", ["돛은 갑판에 있다.", "펌프를 계단 아래에 두었다."]),
        ("เครื่องสูบน้ำอยู่ที่ไหน", ["ใบเรือวางบนดาดฟ้า", "ใต้บันไดมีเครื่องสูบน้ำหนึ่งตัว"]),
        ("CO2", ["CO is a poison.", "CO₂ is not."]),
        ("rate limit", ["/docs/billing", "/docs/rate-limits.html"]),
    ] {
        assert_eq!(best(query, &candidates), Some(1), "{query}");
    }
}

#[test]
fn identifiers_match_exactly() {
    assert_eq!(
        best("max_tokens", &["The max tokens allowed.", "Set per_url_max_tokens.", "Set `max_tokens`."]),
        Some(2)
    );
    assert_eq!(best("max_tokens", &["Set min_tokens.", "Set config.max_tokens."]), Some(1));
    assert_eq!(best("v1.2", &["New in v1.20.", "New in v1.3.", "New in v2.1."]), None);
    assert_eq!(best("1.2", &["New in v1.20.", "New in v1.2."]), Some(1));
}

proptest::proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn the_sieve_passes_whatever_matches(query in "[abé1_.]{1,6}(s|ing)?", run in "[abeA1_.(']{1,8}(s|ed)?") {
        let (query, mut matches) = (Query::new(&query, Language::default()), Vec::new());
        words::each_word(&run, |word| query.match_word(word, &mut matches));
        proptest::prop_assert!(matches.is_empty() || Sieve::new(query.spellings()).passes(&run));
    }
}

#[test]
fn function_words_are_no_match() {
    assert_eq!(best("where is the rudder", &["This is the place where it ends."]), None);
}

#[test]
fn terms_are_the_stems_of_topical_words() {
    assert_eq!(terms("The pumps of v1.2 are running", Language::default()), ["pump", "v1.2", "run"]);
}
