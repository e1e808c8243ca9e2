//! Chrome trace-event JSON, which Perfetto opens.
//!
//! Viewers read `traceEvents`. The log itself follows under `workcrew`, and that is what is read back.

use serde::ser::SerializeSeq;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::json;

use super::{Model, SpanKind};
use crate::event::Event;
use crate::setup::FORMAT;
use crate::{Micros, SetupError, limits};

/// The viewer's process for the caller. Each pool is a process after it.
const CALLER_PROCESS: usize = 1;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Export<'a> {
    // Perfetto stops reading at a key that it does not know, so ours comes last.
    trace_events: ViewerEvents<'a>,
    workcrew: Stored<&'a [(Micros, Event)]>,
}

#[derive(Deserialize)]
struct Import<Events> {
    workcrew: Option<Stored<Events>>,
}

#[derive(Serialize, Deserialize)]
struct Stored<Events> {
    format: u32,
    dropped_events: u64,
    events: Events,
}

impl Model {
    /// The trace: a thread for each lane, a slice for each span and a counter for each queue.
    pub fn to_trace(&self) -> String {
        let workcrew =
            Stored { format: FORMAT, dropped_events: self.dropped_events, events: &self.events[..] };
        serde_json::to_string(&Export { trace_events: ViewerEvents(self), workcrew })
            .expect("strings and whole numbers always serialise")
    }

    /// The model that a trace was written from.
    pub fn from_trace(bytes: &[u8]) -> Result<Self, SetupError> {
        SetupError::check_size("trace", bytes.len(), limits::TRACE_BYTES)?;
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        // The version comes first: a later format's events would only give misleading errors.
        let format = read::<serde::de::IgnoredAny>(bytes)?.format;
        if format != FORMAT {
            return Err(SetupError::new(
                "trace",
                format!("it has format {format}; this version reads {FORMAT}"),
            ));
        }
        let stored = read::<Vec<(Micros, Event)>>(bytes)?;
        let mut model = Self { dropped_events: stored.dropped_events, ..Self::default() };
        for (number, (at, event)) in stored.events.into_iter().enumerate() {
            let damaged =
                || SetupError::new("trace", format!("damaged: event {number} contradicts earlier ones"));
            model.apply(at, event).ok_or_else(damaged)?;
        }
        Ok(model)
    }
}

fn read<'a, Events: Deserialize<'a>>(bytes: &'a [u8]) -> Result<Stored<Events>, SetupError> {
    let refuse = |why: String| {
        SetupError::new("trace", format!("{why}; use a JSON file from Export trace or `workcrew-bench run`"))
    };
    let import: Import<Events> = serde_json::from_slice(bytes).map_err(|error| refuse(error.to_string()))?;
    import.workcrew.ok_or_else(|| refuse("it holds no workcrew log".into()))
}

/// Streams the viewer's events, of which there can be half a million.
struct ViewerEvents<'a>(&'a Model);

#[derive(Serialize)]
struct ViewerEvent<'a, Args> {
    ph: char,
    name: &'a str,
    pid: usize,
    tid: usize,
    ts: Micros,
    #[serde(skip_serializing_if = "Option::is_none")]
    dur: Option<Micros>,
    args: Args,
}

#[derive(Serialize)]
struct SliceArgs<'a> {
    state: &'a str,
    result: &'a str,
    wait_us: Micros,
}

#[derive(Serialize)]
struct CounterArgs {
    depth: u32,
}

impl Serialize for ViewerEvents<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let model = self.0;
        let mut out = serializer.serialize_seq(None)?;
        let process = |pool: Option<usize>| pool.map_or(CALLER_PROCESS, |pool| CALLER_PROCESS + 1 + pool);
        // Viewers take a thread whose number is a process's for that process's main thread.
        let first_thread = process(Some(model.pools.len()));
        let naming = |what: &str, pid: usize, tid: usize, name: &str| json!({ "ph": "M", "name": what, "pid": pid, "tid": tid, "args": { "name": name } });

        out.serialize_element(&naming("process_name", CALLER_PROCESS, CALLER_PROCESS, "caller"))?;
        for (number, pool) in model.pools.iter().enumerate() {
            let pid = process(Some(number));
            out.serialize_element(&naming("process_name", pid, pid, &pool.name))?;
            for &(ts, depth) in &pool.depth {
                let args = CounterArgs { depth };
                out.serialize_element(&ViewerEvent {
                    ph: 'C',
                    name: "queue",
                    pid,
                    tid: pid,
                    ts,
                    dur: None,
                    args,
                })?;
            }
        }
        for (number, lane) in model.lanes.iter().enumerate() {
            let (pid, tid) = (process(lane.pool), first_thread + number);
            out.serialize_element(&naming("thread_name", pid, tid, &lane.name))?;
            for span in &lane.spans {
                let row = &model.tasks[span.task as usize];
                let name = &match span.kind {
                    SpanKind::Run => model.label(span.task),
                    SpanKind::Blocked => format!("waiting for room for t{}", span.task),
                };
                let args = SliceArgs {
                    state: row.state.name(),
                    result: &row.text,
                    wait_us: row.wait().unwrap_or(0),
                };
                let dur = Some(span.end.unwrap_or(model.end()) - span.start);
                out.serialize_element(&ViewerEvent { ph: 'X', name, pid, tid, ts: span.start, dur, args })?;
            }
        }
        for note in &model.notes {
            let (pid, tid) = (CALLER_PROCESS, CALLER_PROCESS);
            out.serialize_element(
                &json!({ "ph": "i", "s": "p", "name": note.text, "pid": pid, "tid": tid, "ts": note.at }),
            )?;
        }
        out.end()
    }
}
