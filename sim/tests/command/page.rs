//! The page of `check --html`, in a browser.

use forebay_needs::test_needing;
use serde_json::{Value, json};

use crate::browser::Browser;
use crate::names;
use crate::support::{EXAMPLE, Folder, JOIN, ZIP};

use forebay_reference::mesh;

/// The page for these arguments of `check`.
fn opened(folder: &Folder, arguments: &str) -> Browser {
    folder.run(&format!("check {arguments} --html page.html"));
    let mut browser = Browser::start();
    browser.open(&folder.path("page.html"));
    browser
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

#[test_needing(chromium)]
fn the_slider_runs_from_the_start_to_the_hang_by_keyboard() {
    let folder = Folder::with_examples();
    let mut browser = opened(&folder, EXAMPLE);
    let text = browser.eval("document.body.innerText");
    for part in [
        "price waits for share",
        "read loans twice",
        "price: {keep: any}",
        "+node price_again(loans_again)(priced, null) lang=python",
        "no patch: VOR Stream has one limit",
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

#[test_needing(chromium)]
fn a_large_process_opens_on_its_hang_and_the_keyboard_reaches_the_rest() {
    let folder = Folder::with(&[("p.yaml", &mesh(20, 10, 5_000, 1))]);
    let mut browser = opened(&folder, "p.yaml --rows 1e9 --steps 3e6");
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
    ["n", "2", "0", "_", "7"]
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

#[test_needing(chromium)]
fn names_stay_text_on_the_page() {
    let folder = names::folder();
    let mut browser = opened(&folder, "p.yaml");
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

#[test_needing(chromium)]
fn a_safe_process_has_a_graph_and_no_slider() {
    let folder = Folder::with(&[("p.yaml", ZIP)]);
    let mut browser = opened(&folder, "p.yaml");
    assert_eq!(
        in_sight(&mut browser, ".name"),
        json!(["load", "pair", "left", "right"])
    );
    assert_eq!(
        browser.eval("document.getElementById('moment').checkVisibility()"),
        false
    );
    let legend = browser
        .eval("document.querySelector('.legend').textContent")
        .to_string();
    assert!(
        legend.contains("queues") && !legend.contains("Thick") && !legend.contains("dashed"),
        "{legend}"
    );
    browser.assert_quiet();
}

const MESH: &str = "p.yaml --rows 1e6 --steps 1e6";

fn wide_mesh() -> Folder {
    Folder::with(&[("p.yaml", &mesh(3, 14, 5_000, 1))])
}

/// The height or another measure of each element that matches and is displayed.
fn measures(browser: &mut Browser, selector: &str, measure: &str) -> Vec<f64> {
    let all = format!(
        "[...document.querySelectorAll({selector:?})].filter(own => own.checkVisibility())"
    );
    serde_json::from_value(browser.eval(&format!(
        "{all}.map(own => own.getBoundingClientRect().{measure})"
    )))
    .unwrap()
}

fn style(browser: &mut Browser, selector: &str, property: &str) -> Value {
    browser.eval(&format!(
        "getComputedStyle(document.querySelector({selector:?})).{property}"
    ))
}

#[test_needing(chromium)]
fn all_of_it_fits_on_paper_either_way_up() {
    let folder = wide_mesh();
    let mut browser = opened(&folder, MESH);
    browser.call("Emulation.setEmulatedMedia", json!({"media": "print"}));
    // A4 within its margins.
    for (width, height) in [(718, 1047), (1047, 718)] {
        browser.resize(width, height, false);
        let rights = measures(&mut browser, "[data-item], aside li", "right");
        assert!(
            rights.len() > 5 && rights.iter().all(|&right| right <= width.into()),
            "{rights:?}"
        );
        assert!(measures(&mut browser, "main", "bottom")[0] <= height.into());
        let is_cut = "[...document.querySelectorAll('body, aside, ol, pre, #canvas')].some(own => own.scrollHeight > own.clientHeight + 1)";
        assert_eq!(browser.eval(is_cut), false);
    }
    for property in ["color", "borderTopColor"] {
        assert_eq!(style(&mut browser, ".verdict", property), "rgb(0, 0, 0)");
    }
}

#[test_needing(chromium)]
fn the_picture_follows_the_slider_after_going_back_and_the_hang_is_a_click_away() {
    let folder = wide_mesh();
    let mut browser = opened(&folder, MESH);
    let state = "[moment.value == moment.max, !document.querySelector('svg.early')]";
    browser.tab_to("#moment");
    browser.press("Home");
    assert_eq!(browser.eval(state), json!([false, false]));
    folder.write("other.html", "<title>other</title>");
    browser.open(&folder.path("other.html"));
    browser.go_back("document.title != 'other' && document.readyState == 'complete'");
    let returned = browser.eval(state);
    assert_eq!(returned[0], returned[1]);
    for button in ["[data-view=hang]", "#end", "[data-show]"] {
        browser.click("#start");
        browser.click(button);
        assert_eq!(browser.eval(state), json!([true, true]), "{button}");
    }
}

#[test_needing(chromium)]
fn a_livelock_shows_the_round_that_repeats() {
    let ping_pong = "like: go\nchannels: {ping: {capacity: 1, initial: 1}, pong: 1}\nnodes:\n  a: {in: ping, out: pong}\n  b: {in: pong, out: ping}\n";
    let folder = Folder::with(&[("p.yaml", ping_pong)]);
    let mut browser = opened(&folder, "p.yaml");
    let text = browser.eval("document.body.innerText").to_string();
    assert!(
        text.contains("The round that repeats for ever") && text.contains("a sends 1 item to pong"),
        "{text}"
    );
    assert!(
        !text.contains("waits that never end") && !text.contains("0 rows"),
        "{text}"
    );
    let looks = "new Set(run.moments.slice(run.hang).map((_, at) => (showMoment(run.hang + at), canvas.textContent))).size";
    assert!(browser.eval(looks).as_u64().unwrap() > 2);
    browser.assert_quiet();
}

#[test_needing(chromium)]
fn the_size_at_which_it_starts_stands_beside_the_headline() {
    let folder = Folder::with_examples();
    let mut browser = opened(&folder, EXAMPLE);
    assert_eq!(
        browser.eval("document.querySelector('header p').innerText"),
        "size: it can hang from 101 rows in loans"
    );
}

#[test_needing(chromium)]
fn find_follows_the_typing_prefers_an_exact_name_and_keeps_its_node_through_a_zoom() {
    let folder = wide_mesh();
    let mut browser = opened(&folder, MESH);
    let find = |browser: &mut Browser, text: &str| {
        browser.eval("finder.focus(), finder.select()");
        text.chars().for_each(|key| browser.press(&key.to_string()));
        browser.eval("document.getElementById('matches').textContent")
    };
    assert_eq!(find(&mut browser, "zz"), "no match");
    let told = find(&mut browser, "n1_1").to_string();
    browser.press("Enter");
    assert!(told.contains("Enter for the next"), "{told}");
    assert_ne!(
        in_sight(&mut browser, ".found .name")[0].as_str().unwrap(),
        "n1_1"
    );
    for name in ["n1_1", "n3_13"] {
        assert!(
            find(&mut browser, name)
                .as_str()
                .unwrap()
                .starts_with("1 of ")
        );
        for (button, times) in [("#smaller", 12), ("#larger", 14)] {
            (0..times).for_each(|_| browser.click(button));
            assert_eq!(in_sight(&mut browser, ".found .name"), json!([name]));
        }
    }
}

#[test_needing(chromium)]
fn a_phone_has_large_controls_a_tall_graph_and_sees_what_is_tapped() {
    let folder = wide_mesh();
    let mut browser = opened(&folder, MESH);
    for (width, height) in [(390, 844), (844, 390)] {
        browser.resize(width, height, true);
        assert!(
            measures(&mut browser, "button, input", "height")
                .iter()
                .all(|&height| height >= 44.0)
        );
        assert!(measures(&mut browser, "#canvas", "height")[0] >= 0.55 * f64::from(height));
        browser.eval("scrollTo(0, document.body.scrollHeight)");
        browser.click("[data-show]");
        let [top, bottom] = ["top", "bottom"].map(|edge| measures(&mut browser, ".found", edge)[0]);
        assert!(top >= 0.0 && bottom <= height.into(), "{top} {bottom}");
    }
}

#[test_needing(chromium)]
fn it_has_a_dark_theme() {
    let folder = Folder::with_examples();
    let mut browser = opened(&folder, EXAMPLE);
    for (scheme, paper, ink) in [
        ("light", "rgb(255, 255, 255)", "rgb(27, 31, 36)"),
        ("dark", "rgb(13, 17, 23)", "rgb(230, 237, 243)"),
    ] {
        browser.call(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        );
        for (selector, property, wanted) in [
            ("body", "backgroundColor", paper),
            (".paper", "fill", paper),
            ("h1", "color", ink),
            (".name", "fill", ink),
        ] {
            assert_eq!(
                style(&mut browser, selector, property),
                wanted,
                "{scheme} {selector}"
            );
        }
    }
}

#[test_needing(chromium, git)]
fn a_copied_patch_applies_in_the_folder_that_the_page_names() {
    // The page shows neither the mark, the line ends nor the bell as they are.
    let windows = format!("\u{feff}# <b> \"\u{7}\"\t&\n{JOIN}").replace('\n', "\r\n");
    let folder = Folder::with(&[("models/p.yaml", &windows), ("out/.keep", "")]);
    folder.shell("cd out && forebay check ../models/p.yaml --html page.html");
    let mut browser = Browser::start();
    browser.open(&folder.path("out/page.html"));
    let told = browser
        .eval("document.querySelector('.patch + p').innerText")
        .to_string();
    assert!(
        told.contains("the folder that holds models, which is .. from"),
        "{told}"
    );
    let patches = browser.eval("document.querySelectorAll('.patch').length");
    assert!(patches.as_u64().unwrap() > 1);
    let mut copied = Vec::new();
    for _ in 0..patches.as_u64().unwrap() {
        browser.tab_to(".copy");
        browser.press("Enter");
        copied.push(browser.clipboard());
        folder.write("models/p.yaml", &windows);
        folder.write("cure.diff", &copied[copied.len() - 1]);
        let ran = folder.shell("git apply cure.diff && forebay check models/p.yaml --rows 150");
        ran.says(0, &["safe: "]);
    }
    assert_ne!(copied[0], copied[1]);
    browser.eval("document.querySelector('.patch').scrollIntoView()");
    browser.drag_over(".patch", 0.0);
    browser.call(
        "Input.dispatchKeyEvent",
        json!({"type": "keyDown", "commands": ["copy"]}),
    );
    assert_eq!(browser.clipboard(), copied[0]);
    browser.assert_quiet();
}

#[test_needing(chromium)]
fn another_hang_shows_its_own_state_and_its_sentences_can_be_selected() {
    let joins = "system: {bufferlen: 10, queuelimit: 100}
nodes:
  load: {out: [a, b]}
  first: {in: [a, b], read: join, out: [c, d]}
  second: {in: [c, d], read: join}";
    let folder = Folder::with(&[("p.yaml", joins)]);
    let mut browser = opened(&folder, "p.yaml");
    let hung = |browser: &mut Browser| {
        [".hung .name", ".hung .state", ".badge"].map(|part| in_sight(browser, part))
    };
    let first = hung(&mut browser);
    browser.tab_to("[data-other]");
    browser.press("Enter");
    let states = json!(["waits for room", "waits for rows", "100/100 full", "empty"]);
    assert_eq!(
        hung(&mut browser),
        [json!(["first", "second", "c", "d"]), states, json!([])]
    );
    browser.click("#end");
    assert_eq!(hung(&mut browser), first);

    browser.eval("document.querySelector('aside').scrollTo(0, 0)");
    browser.drag_over(".wait", 150.0);
    let selected = browser.eval("getSelection().toString()");
    assert!(
        selected.as_str().unwrap().starts_with("load waits for"),
        "{selected}"
    );
    browser.assert_quiet();
}

#[test_needing(chromium)]
fn paper_can_be_read_after_a_search() {
    let chain = (0..80).map(|at| format!("  n3_{at}: {{in: q{at}, out: q{}}}\n", at + 1));
    let chain = "nodes:\n".to_owned() + &String::from_iter(chain);
    let folder = wide_mesh();
    folder.write("chain.yaml", chain);
    for (arguments, wanted) in [(MESH, ".hung .name"), ("chain.yaml", ".found .name")] {
        let mut browser = opened(&folder, arguments);
        browser.tab_to("#find");
        "n3_13"
            .chars()
            .for_each(|key| browser.press(&key.to_string()));
        browser.eval("dispatchEvent(new Event('beforeprint'))");
        browser.call("Emulation.setEmulatedMedia", json!({"media": "print"}));
        browser.resize(718, 1047, false);
        let heights = measures(&mut browser, ".name", "height");
        assert!(heights.iter().all(|&height| height >= 6.0), "{heights:?}");
        assert_ne!(in_sight(&mut browser, wanted), json!([]));
    }
}

#[test_needing(chromium)]
fn turning_a_phone_keeps_the_hang_in_sight() {
    let folder = wide_mesh();
    let mut browser = opened(&folder, MESH);
    for (width, height) in [(390, 844), (844, 390)] {
        browser.resize(height, width, true);
        browser.settle();
        browser.click("[data-view=whole]");
        browser.resize(width, height, true);
        browser.settle();
        let full = "#whole .queue.hung[data-state=full]";
        assert_ne!(in_sight(&mut browser, full), json!([]));
        let [top, bottom] = ["top", "bottom"].map(|edge| measures(&mut browser, full, edge)[0]);
        assert!(top >= 0.0 && bottom <= height.into(), "{top} {bottom}");
    }
}
