//! Commands from other threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crossbeam::channel::{Receiver, Sender};

use crate::{Command, Error, Handle, World};

/// Sends commands to a world from any thread. They are applied when its next step starts.
#[derive(Clone, Debug)]
pub struct CommandSender {
    queue: Sender<(Handle, Command)>,
    /// How many more may wait. A bounded channel would take the memory for all of them at once.
    room: Arc<AtomicUsize>,
}

impl CommandSender {
    /// Queues a command. Returns `false`, and drops it, if the world is gone or
    /// [`WorldSettings::command_limit`](crate::WorldSettings::command_limit) are waiting already. If the step refuses
    /// it, the reason is in [`World::refused`].
    pub fn send(&self, handle: Handle, command: Command) -> bool {
        let take_one = |room: usize| room.checked_sub(1);
        self.room.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take_one).is_ok()
            && self.queue.send((handle, command)).is_ok()
    }
}

pub(crate) struct Commands {
    sender: CommandSender,
    queue: Receiver<(Handle, Command)>,
    pub refused: Vec<(Handle, Error)>,
}

impl Commands {
    pub fn new(limit: usize) -> Self {
        let (sender, queue) = crossbeam::channel::unbounded();
        let sender = CommandSender { queue: sender, room: Arc::new(AtomicUsize::new(limit)) };
        Self { sender, queue, refused: Vec::new() }
    }
}

impl World {
    /// A way to send commands from other threads.
    pub fn sender(&self) -> CommandSender {
        self.commands.sender.clone()
    }

    /// The commands of senders and of [your passes](Self::add_pass) that the last step could not apply, and why.
    pub fn refused(&self) -> &[(Handle, Error)] {
        &self.commands.refused
    }

    /// Applies a command whose sender is no longer there to be told of a refusal.
    pub(crate) fn apply_or_note(&mut self, handle: Handle, command: Command) {
        if let Err(error) = self.apply(handle, command) {
            self.commands.refused.push((handle, error));
        }
    }

    pub(crate) fn take_sent_commands(&mut self) {
        self.commands.refused.clear();
        // Only what is there now, so that a busy sender cannot hold the step up.
        for _ in 0..self.commands.queue.len() {
            let Ok((handle, command)) = self.commands.queue.try_recv() else { return };
            self.commands.sender.room.fetch_add(1, Ordering::Relaxed);
            self.apply_or_note(handle, command);
        }
    }
}
