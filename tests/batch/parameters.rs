//! Formulas in the place of numbers.

use crate::folder::Folder;

const DECK: &str = r#"format = 1
gravity = [0, 0, "-g"]

[parameters]
width = 0.25
g = 10
radius = "width / 2"
balls = 2

[time]
step = "1 / 128"
end = 0.25

[[rigid]]
name = "ground"
shape = { type = "plane", normal = [0, 0, 1] }
fixed = true

[[rigid]]
name = "ball"
shape = { type = "sphere", radius = "radius" }
mass = 1
position = [0, 0, "2 * radius"]
repeat = [{ count = "balls + 1", offset = ["2 * width", 0, 0] }]

[[load]]
body = "ball[0]"
force = ["g * t", { table = [[0, 0], ["width", "g"]] }, 0]

[[probe]]
name = "first"
body = "ball[0]"
"#;

fn history(deck: &str, arguments: &str) -> String {
    let folder = Folder::with_deck(deck);
    folder.call(&format!("run deck.toml --out out {arguments}")).expect(0, &[]);
    folder.read("out/history.csv")
}

#[test]
fn formulas_give_the_results_of_their_numbers() {
    let numbers = [
        ("\"-g\"", "-10"),
        ("\"1 / 128\"", "0.0078125"),
        ("\"radius\"", "0.125"),
        ("\"2 * radius\"", "0.25"),
        ("\"balls + 1\"", "3"),
        ("\"2 * width\"", "0.5"),
        ("g * t", "10 * t"),
        ("[\"width\", \"g\"]", "[0.25, 10]"),
    ];
    let plain = numbers.iter().fold(DECK.to_string(), |deck, (formula, number)| deck.replace(formula, number));
    assert_eq!(history(DECK, ""), history(&plain, "--set parameters.width=7 --set parameters.g=1"));
}

#[test]
fn an_override_reaches_the_parameters_that_follow_from_it() {
    let wider = history(DECK, "--set parameters.width=1/2");
    assert_eq!(wider, history(&DECK.replace("width = 0.25", "width = 0.5"), ""));
    assert_ne!(wider, history(DECK, ""));
}

#[test]
fn mistakes_are_placed_and_explained() {
    let cases: [(&str, &str, &[&str]); 8] = [
        ("\"2 * radius\"", "\"2 * radios\"", &["deck.toml:23:19: rigid.ball.position.2:", "did you mean `radius`"]),
        ("width = 0.25", "width = \"radius\"", &["deck.toml:5:9:", "define `radius` first"]),
        ("balls + 1", "balls / 4", &["a whole number", "\"balls / 4\" is 0.5"]),
        ("\"-g\"", "\"-g * t\"", &["gravity.2", "may depend on `t`"]),
        ("1 / 128", "1 / (g - 10)", &["time.step", "gives inf"]),
        ("balls = 2", "balls = 2\ne = 1", &["parameters.e", "rename"]),
        ("balls = 2", "balls = 2\nwall-height = 1", &["parameters.wall-height", "rename"]),
        ("g * t", "gg * t", &["deck.toml:28:10:", "knows no `gg`"]),
    ];
    for (right, wrong, phrases) in cases {
        Folder::with_deck(DECK.replace(right, wrong)).call("check deck.toml").expect(2, phrases);
    }
    let misspelt = Folder::with_deck(DECK).call("check deck.toml --set parameters.widht=1");
    misspelt.expect(2, &["--set parameters.widht=1", "no such parameter; did you mean `width`"]);
}
