"""An editor, as far as a language server can tell."""

import asyncio
import sys
from contextlib import asynccontextmanager

from lsprotocol import types
from pygls.lsp.client import LanguageClient

PATIENCE_SECONDS = 120


class Editor(LanguageClient):
    def __init__(self):
        super().__init__("editor", "1")
        self.events = asyncio.Queue()
        self.messages = []
        self.status = None

        @self.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def published(params):
            self.events.put_nowait(params)

        @self.feature(types.WINDOW_SHOW_MESSAGE)
        def shown(params):
            self.messages.append(params.message)

    async def server_exit(self, server):
        self.status = server.returncode

    def open(self, uri, text, language="python"):
        item = types.TextDocumentItem(uri, language, 1, text)
        self.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def type(self, uri, version, range, text):
        self.text_document_did_change(
            types.DidChangeTextDocumentParams(
                types.VersionedTextDocumentIdentifier(version, uri),
                [types.TextDocumentContentChangePartial(range, text)],
            )
        )

    async def diagnostics(self, uri, version=1):
        """The next ones that are published for this version."""
        while True:
            event = await asyncio.wait_for(self.events.get(), PATIENCE_SECONDS)
            if (event.uri, event.version) == (uri, version):
                return list(event.diagnostics)

    async def fixes(self, uri, range):
        context = types.CodeActionContext([])
        params = types.CodeActionParams(types.TextDocumentIdentifier(uri), range, context)
        return await asyncio.wait_for(
            self.text_document_code_action_async(params), PATIENCE_SECONDS
        )

    async def hover(self, uri, position):
        params = types.HoverParams(types.TextDocumentIdentifier(uri), position)
        hover = await asyncio.wait_for(self.text_document_hover_async(params), PATIENCE_SECONDS)
        return hover and hover.contents.value


@asynccontextmanager
async def editing(folder, encoding="utf-16", options=None, versioned=True):
    editor = Editor()
    await editor.start_io(sys.executable, "-I", "-m", "raylint", "server", "--stdio", cwd=folder)
    capabilities = types.ClientCapabilities(
        general=types.GeneralClientCapabilities(position_encodings=[encoding]),
        workspace=types.WorkspaceClientCapabilities(
            workspace_edit=types.WorkspaceEditClientCapabilities(document_changes=versioned)
        ),
    )
    params = types.InitializeParams(
        capabilities, root_uri=folder.as_uri(), initialization_options=options
    )
    try:
        await asyncio.wait_for(editor.initialize_async(params), PATIENCE_SECONDS)
        editor.initialized(types.InitializedParams())
        yield editor
    finally:
        await asyncio.wait_for(editor.shutdown_async(None), PATIENCE_SECONDS)
        editor.exit(None)
        await editor.stop()
    assert editor.status == 0
