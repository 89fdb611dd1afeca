//! Headless Chromium, driven through its DevTools protocol over a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --remote-debugging-pipe --window-size=1400,900";

pub struct Browser {
    child: Child,
    answers: BufReader<ChildStdout>,
    session: Option<Value>,
    /// What happened since the page was opened.
    events: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    pub fn start() -> Self {
        let profile = TempDir::new().unwrap();
        // Chromium has no sandbox for root. It takes commands on descriptor 3 and answers on 4.
        let script = format!(
            r#"[ "$(id -u)" = 0 ] && root=--no-sandbox
            exec chromium {FLAGS} $root --user-data-dir="$0" about:blank 3<&0 4>&1 </dev/null >/dev/null 2>&1"#
        );
        let mut shell = Command::new("sh");
        shell.args(["-c", &script]).arg(profile.path());
        let mut child = shell
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        let mut browser = Self {
            child,
            answers,
            session: None,
            events: Vec::new(),
            _profile: profile,
        };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attached = browser.call(
            "Target.attachToTarget",
            json!({"targetId": target["targetId"], "flatten": true}),
        );
        browser.session = Some(attached["sessionId"].clone());
        for domain in ["Page", "Runtime", "Network", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    pub fn open(&mut self, page: &Path) {
        self.events.clear();
        self.call(
            "Page.navigate",
            json!({"url": format!("file://{}", page.display())}),
        );
        while self.eval("location.protocol == 'file:' && document.readyState == 'complete'") != true
        {
        }
    }

    /// The value of a JavaScript expression.
    pub fn eval(&mut self, expression: &str) -> Value {
        let answer = self.call(
            "Runtime.evaluate",
            json!({"expression": expression, "returnByValue": true, "awaitPromise": true}),
        );
        assert_eq!(answer.get("exceptionDetails"), None, "{expression}");
        answer["result"]["value"].clone()
    }

    /// Presses a key as a user does, so that the browser's own handling of it is tested too.
    pub fn press(&mut self, key: &str) {
        let (code, text) = match key {
            "Tab" => (9, ""),
            "Enter" => (13, "\r"),
            "End" => (35, ""),
            "Home" => (36, ""),
            "ArrowRight" => (39, ""),
            character => (0, character),
        };
        for (kind, text) in [("keyDown", text), ("keyUp", "")] {
            self.call(
                "Input.dispatchKeyEvent",
                json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text}),
            );
        }
    }

    /// Presses Tab until the element with the focus matches a selector.
    pub fn tab_to(&mut self, selector: &str) {
        for _ in 0..40 {
            self.press("Tab");
            if self.eval(&format!("document.activeElement.matches({selector:?})")) == true {
                return;
            }
        }
        panic!("the keyboard does not reach {selector}");
    }

    /// Gives the window this size in CSS pixels, as a phone's or as a sheet of paper.
    pub fn resize(&mut self, width: u32, height: u32, mobile: bool) {
        let metrics =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": mobile});
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }

    pub fn click(&mut self, selector: &str) {
        self.eval(&format!("document.querySelector({selector:?}).click()"));
    }

    /// Presses the mouse's button at the left end of an element's first line, and lets go further right.
    pub fn drag_over(&mut self, selector: &str, pixels: f64) {
        let start = self.eval(&format!(
            "(({{x, y}}) => [x + 1, y + 8])(document.querySelector({selector:?}).getBoundingClientRect())"
        ));
        let (x, y) = (start[0].as_f64().unwrap(), &start[1]);
        for (kind, x) in [
            ("mousePressed", x),
            ("mouseMoved", x + pixels),
            ("mouseReleased", x + pixels),
        ] {
            let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// The text on the browser's clipboard.
    pub fn clipboard(&mut self) -> String {
        let permissions = json!({"permissions": ["clipboardReadWrite"]});
        self.call("Browser.grantPermissions", permissions);
        serde_json::from_value(self.eval("navigator.clipboard.readText()")).unwrap()
    }

    /// Waits until the page has been told of scrolling and of a new size.
    pub fn settle(&mut self) {
        self.eval("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))");
    }

    /// Asserts that the page raised no error and asked for nothing but itself.
    pub fn assert_quiet(&self) {
        let of = |method: &'static str| {
            self.events
                .iter()
                .filter(move |event| event["method"] == method)
        };
        assert_eq!(
            of("Runtime.exceptionThrown")
                .chain(of("Log.entryAdded"))
                .next(),
            None
        );
        assert_eq!(of("Network.requestWillBeSent").count(), 1);
    }

    /// Goes back a page, and waits until `has_arrived` holds. Chromium may refuse a call meanwhile.
    pub fn go_back(&mut self, has_arrived: &str) {
        let mut evaluate = |expression: &str| {
            self.answer_to("Runtime.evaluate", json!({"expression": expression}))
        };
        evaluate("history.back()");
        while evaluate(has_arrived)["result"]["result"]["value"] != true {}
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let answer = self.answer_to(method, params);
        assert_eq!(answer.get("error"), None, "{method}");
        answer["result"].clone()
    }

    fn answer_to(&mut self, method: &str, params: Value) -> Value {
        let mut message = json!({"id": 1, "method": method, "params": params});
        if let Some(session) = &self.session {
            message["sessionId"] = session.clone();
        }
        let commands = self.child.stdin.as_mut().unwrap();
        commands
            .write_all(format!("{message}\0").as_bytes())
            .unwrap();
        loop {
            let mut bytes = Vec::new();
            self.answers.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "Chromium has ended");
            let answer: Value = serde_json::from_slice(&bytes).unwrap();
            if answer.get("id").is_some() {
                return answer;
            }
            self.events.push(answer);
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Waiting closes the pipe of commands, at which Chromium ends.
        self.child.wait().unwrap();
    }
}
