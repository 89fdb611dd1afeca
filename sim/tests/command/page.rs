//! The page of `check --html`, in a browser.

use serde_json::{Value, json};

use crate::browser::Browser;
use crate::names;
use crate::support::{EXAMPLE, Folder, ZIP, lacks};

use forebay_reference::mesh;

/// The page for these arguments of `check`, unless there is no browser.
fn opened(folder: &Folder, arguments: &str) -> Option<Browser> {
    if lacks("chromium") {
        return None;
    }
    folder.run(&format!("check {arguments} --html page.html"));
    let mut browser = Browser::start();
    browser.open(&folder.path("page.html"));
    Some(browser)
}

/// The texts of the elements that match and that are wholly in sight within the graph's frame.
fn in_sight(browser: &mut Browser, selector: &str) -> Value {
    browser.eval(&format!(
        "[...document.querySelectorAll({selector:?})].filter(element => {{
            const [own, frame] = [element, document.getElementById('canvas')].map(each => each.getBoundingClientRect());
            return own.width > 0 && own.left >= frame.left && own.right <= frame.right && own.top >= frame.top && own.bottom <= frame.bottom;
        }}).map(element => element.textContent)"
    ))
}

#[test]
fn the_slider_runs_from_the_start_to_the_hang_by_keyboard() {
    let folder = Folder::with_examples();
    let Some(mut browser) = opened(&folder, EXAMPLE) else {
        return;
    };
    let text = browser.eval("document.body.innerText");
    for part in [
        "price waits for share",
        "set queuelimit to 245",
        "read loans twice",
        "price: {keep: any}",
    ] {
        assert!(
            text.as_str().unwrap().contains(part),
            "{part} is not in {text}"
        );
    }
    let fills = |browser: &mut Browser| in_sight(browser, ".queue.hung .state");
    assert_eq!(fills(&mut browser), json!(["100/100 full", "empty"]));
    assert_eq!(in_sight(&mut browser, ".badge"), json!(["1", "2"]));
    browser.tab_to("#moment");
    browser.press("Home");
    assert_eq!(fills(&mut browser), json!(["empty", "empty"]));
    assert_eq!(in_sight(&mut browser, ".badge"), json!([]));
    (0..20).for_each(|_| browser.press("ArrowRight"));
    let partly = fills(&mut browser);
    assert!(partly[0].as_str().unwrap().ends_with("0/100"), "{partly}");
    browser.press("End");
    assert_eq!(fills(&mut browser), json!(["100/100 full", "empty"]));
    browser.assert_quiet();
}

#[test]
fn a_large_process_opens_on_its_hang_and_the_keyboard_reaches_the_rest() {
    let folder = Folder::with(&[("p.yaml", &mesh(20, 10, 5_000, 1))]);
    let Some(mut browser) = opened(&folder, "p.yaml --rows 1e9 --steps 3e6") else {
        return;
    };
    let waits = browser.eval("document.querySelectorAll('ol [data-show]').length");
    assert_eq!(
        in_sight(&mut browser, ".node.hung .name")
            .as_array()
            .unwrap()
            .len(),
        waits
    );
    let name_height =
        "document.querySelector('.view:not([hidden]) .name').getBoundingClientRect().height";
    assert!(browser.eval(name_height).as_f64().unwrap() >= 10.0);

    browser.tab_to("[data-view=whole]");
    browser.press("Enter");
    assert!(in_sight(&mut browser, "#whole .hung .name") != json!([]));
    browser.tab_to("#fit");
    browser.press("Enter");
    assert_eq!(
        in_sight(&mut browser, ".node .name")
            .as_array()
            .unwrap()
            .len(),
        201
    );
    browser.tab_to("#find");
    ["n", "2", "0", "_", "7", "Enter"]
        .into_iter()
        .for_each(|key| browser.press(key));
    assert_eq!(in_sight(&mut browser, ".found .name"), json!(["n20_7"]));

    let before = browser.eval(name_height).as_f64().unwrap();
    browser.tab_to("#canvas");
    browser.press("+");
    assert!(browser.eval(name_height).as_f64().unwrap() > before);
    browser.tab_to("[data-show]");
    browser.press("Enter");
    assert_eq!(in_sight(&mut browser, ".found .badge"), json!(["1"]));
    browser.assert_quiet();
}

#[test]
fn names_stay_text_on_the_page() {
    let folder = names::folder();
    let Some(mut browser) = opened(&folder, "p.yaml") else {
        return;
    };
    assert_eq!(in_sight(&mut browser, ".node .name")[0], names::NODE);
    assert_eq!(
        browser.eval("document.querySelector('h1 code').textContent"),
        names::NODE
    );
    assert_eq!(
        browser.eval("[document.images.length, document.scripts.length]"),
        json!([0, 2])
    );
    browser.assert_quiet();
}

#[test]
fn a_safe_process_has_a_graph_and_no_slider() {
    let folder = Folder::with(&[("p.yaml", ZIP)]);
    let Some(mut browser) = opened(&folder, "p.yaml") else {
        return;
    };
    assert_eq!(
        in_sight(&mut browser, ".name"),
        json!(["load", "pair", "left", "right"])
    );
    assert_eq!(
        browser.eval("document.getElementById('moment').checkVisibility()"),
        false
    );
    browser.assert_quiet();
}
