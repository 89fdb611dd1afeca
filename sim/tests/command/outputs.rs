//! No output replaces an input, and none appears in part.

use crate::support::{EXAMPLE, Folder, JOIN};

const OPTIONS: &str = "two-output-join/input/joboptions.json";

#[test]
fn no_input_is_replaced_under_any_name() {
    let folder = Folder::with_examples();
    folder.write("site.conf", "bufferlen: 10\n");
    folder.write("two-output-join/src/exposure.forebay.yaml", "nodes: {}\n");
    folder
        .shell(&format!(
            "ln {OPTIONS} hard.json && ln -s {OPTIONS} soft.json"
        ))
        .says(0, &[]);
    let inputs = [
        OPTIONS,
        "hard.json",
        "soft.json",
        "site.conf",
        "two-output-join/src/../input/loans.csv",
        "two-output-join/src/exposure.forebay.yaml",
    ];
    for input in inputs {
        let before = folder.read(input);
        for (command, flag) in [
            ("check", "--witness"),
            ("check", "--html"),
            ("fuzz", "--witness"),
            ("export", "--format svg -o"),
        ] {
            folder
                .run(&format!(
                    "{command} {EXAMPLE} --config site.conf --rows 500 {flag} {input}"
                ))
                .says(2, &["cannot write"]);
        }
        assert_eq!(folder.read(input), before);
    }
    folder.write("data.yaml", "kept");
    folder
        .run("probe --model data.yaml -- true --from=data.yaml {rows}")
        .says(2, &["would be lost"]);
}

#[test]
fn a_page_and_a_witness_do_not_share_a_file() {
    let folder = Folder::with(&[("p.yaml", JOIN)]);
    folder
        .run("check p.yaml --html out --witness ./out")
        .says(2, &["both"]);
    assert!(!folder.path("out").exists());
}

#[test]
fn a_write_that_fails_leaves_the_old_file_and_nothing_else() {
    let folder = Folder::with(&[("p.yaml", JOIN), ("page.html", "old")]);
    folder
        .shell("trap '' XFSZ; ulimit -f 1; forebay check p.yaml --html page.html")
        .says(2, &["cannot write page.html"]);
    assert_eq!(
        folder.shell("cat page.html; ls -A").out,
        "oldp.yaml\npage.html\n"
    );
}

#[test]
fn a_link_a_mode_and_a_device_stay_what_they_are() {
    let folder = Folder::with(&[("p.yaml", JOIN), ("real.svg", "old")]);
    let script = "chmod 640 real.svg && ln -s real.svg link.svg && forebay export p.yaml -o link.svg && ls -l";
    folder
        .shell(script)
        .says(0, &["link.svg -> real.svg", "-rw-r-----"]);
    assert!(folder.read("real.svg").starts_with("<svg"));
    folder
        .run("export p.yaml --format dot -o /dev/stdout")
        .says(0, &["digraph"]);
}
