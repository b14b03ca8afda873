package finding

func fixed(name Action, words string) Action {
	return define(name, func(Remedy) string { return words })
}

// The actions of migrate and guard that concern a call.
var (
	RunMigrate          = fixed("run-migrate", "run wavecheck migrate --write")
	PortByHand          = fixed("port-by-hand", "port it by hand, and check the result with wavecheck diff")
	PortOverload        = fixed("port-overload", "port the overload's body, and keep the call")
	PortUnlessOverload  = fixed("port-unless-overload", "if it does not, port it by hand, and check the result with wavecheck diff")
	SplitMacro          = fixed("split-macro", "give each builtin a macro of its own")
	RemoveDefinition    = fixed("remove-definition", "remove it, or define the __scoped_atomic_ name instead")
	SpellOutCall        = fixed("spell-out-call", "spell out the call, in a macro with parameters if need be")
	BalanceBranches     = fixed("balance-branches", "put a whole call, or the same whole arguments, in each branch")
	NameArguments       = fixed("name-arguments", "name each argument")
	ExpandArguments     = fixed("expand-arguments", "if a macro stands for several arguments, write them out")
	NameType            = fixed("name-type", "name the type instead of the call")
	PortForFineGrained  = fixed("port-for-fine-grained", "if they reach such memory, give --fine-grained")
	InstallCompiler     = fixed("install-compiler", "install clang, or give --allow-no-compiler")
	IncludePoisonHeader = fixed("include-poison", "configure with -DWAVESYNC_POISON=ON, or add -include wavesync/poison.h")
	// AddPoison has the builtins for its subject.
	AddPoison = define("add-poison", func(r Remedy) string { return "add #pragma GCC poison " + r.Subject })
)

// The actions of migrate and guard that concern a scope. A subject is the constant to write.
var (
	RenameScope       = define("rename-scope", func(r Remedy) string { return "write " + r.Subject })
	RenameScopeIfUsed = define("rename-scope-if-used", func(r Remedy) string {
		return "if it can reach __scoped_atomic_* untranslated, write " + r.Subject
	})
	UseNewScopes      = fixed("use-new-scopes", "write the __MEMORY_SCOPE_ constants")
	RemoveTranslation = fixed("remove-translation", "remove the translation: the scope has the new numbering already")
	PassScopeConstant = fixed("pass-scope-constant", "pass a scope constant, or give --convert-scopes to translate the number at the call")
	AddScopesFile     = fixed("add-scopes-file", "add that file to the paths, or give --convert-scopes to translate the number at the call")
	DecideScope       = fixed("decide-scope", "decide which scope was meant, and port it by hand")
	KeepFromOldCalls  = fixed("keep-from-old-calls", "code outside these paths must not pass it to __hip_atomic_*")
	RenameInCallers   = fixed("rename-in-callers", "code outside these paths must give it the __MEMORY_SCOPE_ constants too; wavecheck guard finds any that does not")
)
