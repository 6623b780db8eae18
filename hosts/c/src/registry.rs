//! The objects that ids stand for. An id has a generation, so that of one which has been destroyed is refused.

use std::any::Any;
use std::sync::{Arc, LazyLock, PoisonError, RwLock, TryLockError};

use slotmap::{DefaultKey, Key, KeyData, SlotMap};

use crate::error::{Failure, Outcome, TeemResult};

/// All sorts are in one map, so that an id of one sort is never that of another.
static OBJECTS: LazyLock<RwLock<SlotMap<DefaultKey, Arc<dyn Any + Send + Sync>>>> =
    LazyLock::new(RwLock::default);

pub(crate) trait Id: Copy {
    type Object: Send + Sync + 'static;
    /// What errors call it.
    const NAME: &str;

    fn from_bits(bits: u64) -> Self;
    fn bits(self) -> u64;

    fn create(object: Self::Object) -> Self {
        let mut objects = OBJECTS.write().unwrap_or_else(PoisonError::into_inner);
        Self::from_bits(objects.insert(Arc::new(RwLock::new(object))).data().as_ffi())
    }

    fn find(self) -> Outcome<Arc<RwLock<Self::Object>>> {
        if self.bits() == 0 {
            return Err(Failure::new(TeemResult::Null, Self::NAME, "is null"));
        }
        let objects = OBJECTS.read().unwrap_or_else(PoisonError::into_inner);
        // The map would take an even generation for the next odd one.
        let key = Some(KeyData::from_ffi(self.bits())).filter(|key| key.as_ffi() == self.bits());
        let object = key.and_then(|key| objects.get(key.into())?.clone().downcast().ok());
        let problem = "has been destroyed, or never was one";
        object.ok_or_else(|| Failure::new(TeemResult::Stale, Self::NAME, problem))
    }

    /// Any number of calls can read at once.
    fn read<T>(self, work: impl FnOnce(&Self::Object) -> Outcome<T>) -> Outcome<T> {
        work(&*self.find()?.try_read().map_err(refusal::<Self, _>)?)
    }

    /// It never waits, so a call from within a task cannot hang.
    fn change<T>(self, work: impl FnOnce(&mut Self::Object) -> Outcome<T>) -> Outcome<T> {
        work(&mut *self.find()?.try_write().map_err(refusal::<Self, _>)?)
    }

    fn destroy(self) -> Outcome {
        let object = self.find()?;
        if let Err(error @ TryLockError::WouldBlock) = object.try_write() {
            return Err(refusal::<Self, _>(error));
        }
        // `object` is dropped after the lock on the map, as a world waits for its threads.
        let key = KeyData::from_ffi(self.bits()).into();
        OBJECTS.write().unwrap_or_else(PoisonError::into_inner).remove(key);
        Ok(())
    }
}

fn refusal<I: Id, Guard>(error: TryLockError<Guard>) -> Failure {
    match error {
        TryLockError::WouldBlock => {
            Failure::new(TeemResult::Busy, I::NAME, "is in use by another call")
        }
        TryLockError::Poisoned(_) => {
            Failure::new(TeemResult::Internal, I::NAME, "met a fault, and can only be destroyed")
        }
    }
}

/// Makes a struct of `bits` the id of an object.
macro_rules! object_id {
    ($id:ident, $object:ty, $name:literal) => {
        impl $crate::registry::Id for $id {
            type Object = $object;
            const NAME: &str = $name;

            fn from_bits(bits: u64) -> Self {
                Self { bits }
            }

            fn bits(self) -> u64 {
                self.bits
            }
        }
    };
}

/// Makes a struct of `bits` stand for one of a world's own ids. Those start at 0, which in C is null.
macro_rules! world_id {
    ($id:ident, $own:ty, $name:literal) => {
        impl From<$own> for $id {
            fn from(own: $own) -> Self {
                Self { bits: own.to_bits() + 1 }
            }
        }

        impl $id {
            pub(crate) fn own(self) -> $crate::error::Outcome<$own> {
                use $crate::error::{Failure, TeemResult};
                let null = || Failure::new(TeemResult::Null, $name, "is null");
                self.bits.checked_sub(1).map(<$own>::from_bits).ok_or_else(null)
            }
        }
    };
}

pub(crate) use {object_id, world_id};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::{guard, teem_error_message};

    #[derive(Clone, Copy)]
    struct Counter {
        bits: u64,
    }
    object_id!(Counter, u32, "counter");

    #[test]
    fn a_panic_is_an_error_and_leaves_its_object_fit_only_to_destroy() {
        let counter = Counter::create(0);
        assert_eq!(guard(|| counter.change(|_| panic!("half done"))), TeemResult::Internal);
        // SAFETY: the message is text until the next failure.
        let message = unsafe { std::ffi::CStr::from_ptr(teem_error_message()) };
        assert_eq!(message, c"a fault in Teem: half done");
        assert_eq!(guard(|| counter.read(|_| Ok(()))), TeemResult::Internal);
        assert_eq!(guard(|| counter.destroy()), TeemResult::Ok);
        assert_eq!(guard(|| counter.destroy()), TeemResult::Stale);
    }
}
