//! One CloudEvent, in the JSON format of version 1.0. `docs/reference/events.md` describes the fields.

use serde_json::{Map, Value, json};

use crate::support::error::Error;

const SOURCE: &str = "urn:skatteetaten:architect";
const TYPE: &str = "no.skatteetaten.architect";

/// What the two events of one piece of work share.
pub struct EventSubject {
    pub id: String,
    pub command: &'static str,
    /// The image or the repository, as the user named it.
    pub subject: String,
    /// Attributes that the sink's owner has asked for. Ours win.
    pub extensions: Map<String, Value>,
}

impl EventSubject {
    pub fn started(&self, time: jiff::Timestamp) -> String {
        self.event("started", time, json!({ "name": self.subject }))
    }

    /// `report` is an object.
    pub fn finished(&self, time: jiff::Timestamp, mut report: Value, exit_status: u8) -> String {
        report["name"] = json!(self.subject);
        report["result"] = json!(if exit_status == 0 { "succeeded" } else { "failed" });
        report["exitStatus"] = json!(exit_status);
        self.event("finished", time, report)
    }

    pub fn failed(&self, time: jiff::Timestamp, error: &Error) -> String {
        self.finished(time, json!({ "error": error.message }), error.exit_status())
    }

    fn event(&self, phase: &str, time: jiff::Timestamp, data: Value) -> String {
        let mut event = json!({
            "specversion": "1.0",
            "id": format!("{}-{phase}", self.id),
            "correlationid": self.id,
            "source": SOURCE,
            "type": format!("{TYPE}.{}.{phase}", self.command),
            "subject": self.subject,
            "time": format!("{time:.6}"),
            "datacontenttype": "application/json",
            "data": data,
        });
        for (name, value) in self.extensions.iter().filter(|(name, _)| *name != "dataschema") {
            if event[name].is_null() {
                event[name] = value.clone();
            }
        }
        event.to_string()
    }
}
